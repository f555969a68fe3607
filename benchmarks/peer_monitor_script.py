"""The weekly table of `monitor`, as an analyst would get it: python peer_monitor_script.py pandas|nannyml THEN NOW CUT

The rule flags from the score CUT. A false alarm costs 85 and a miss 500. With pandas, the table has each week's PSI,
flag rate, predicted and real cost, AUC and KS. NannyML estimates the business value, and gives the real one beside it.
"""

import json
import sys

import numpy as np
import pandas as pd

FP, FN = 85, 500


def claims(path: str, cut: float) -> pd.DataFrame:
    frame = pd.read_parquet(path, columns=["day", "outcome", "new_model"])
    return pd.DataFrame(
        {
            "day": pd.to_datetime(frame["day"]),
            "fraud": (frame["outcome"] == "fraud").astype(int),
            "score": frame["new_model"],
            "flag": (frame["new_model"] >= cut).astype(int),
        }
    )


def with_pandas(then: pd.DataFrame, now: pd.DataFrame) -> list[dict[str, float]]:
    from sklearn.metrics import auc, roc_curve

    edges = then["score"].quantile(np.arange(1, 10) / 10).to_numpy()
    then["band"], now["band"] = np.searchsorted(edges, then["score"]), np.searchsorted(edges, now["score"])
    shares, weeks = then["band"].value_counts(normalize=True), []
    for _, week in now.groupby(now["day"].dt.to_period("W")):
        own = week["band"].value_counts(normalize=True)
        false_alarms, caught, _ = roc_curve(week["fraud"], week["score"])
        weeks.append(
            {
                "psi": ((own - shares) * np.log(own / shares)).sum(),
                "flag_rate": week["flag"].mean(),
                "predicted": np.where(week["flag"], FP * (1 - week["score"]), FN * week["score"]).mean(),
                "cost": np.where(week["flag"], FP * (1 - week["fraud"]), FN * week["fraud"]).mean(),
                "auc": auc(false_alarms, caught),
                "ks": (caught - false_alarms).max(),
            }
        )
    return weeks


def with_nannyml(then: pd.DataFrame, now: pd.DataFrame) -> list[dict[str, float]]:
    import nannyml

    nannyml.disable_usage_logging()
    estimator = nannyml.CBPE(
        y_pred_proba="score",
        y_pred="flag",
        y_true="fraud",
        timestamp_column_name="day",
        problem_type="classification_binary",
        metrics=["business_value"],
        business_value_matrix=[[0, -FP], [-FN, 0]],
        chunk_period="W",
    )
    table = estimator.fit(then).estimate(now).filter(period="analysis").to_df()
    sizes = table["chunk"]["end_index"] - table["chunk"]["start_index"] + 1
    weeks = table["business_value"][["value", "realized"]].div(-sizes, axis=0)
    return [{"predicted": row.value, "cost": row.realized} for row in weeks.itertuples()]


if __name__ == "__main__":
    peer, then_path, now_path, cut = sys.argv[1:]
    table = {"pandas": with_pandas, "nannyml": with_nannyml}[peer]
    print(json.dumps(table(claims(then_path, float(cut)), claims(now_path, float(cut)))))

"""The demo's job as an analyst would write it with pandas and scikit-learn: python peer_claims_script.py FILE PLACES

For each model it fits isotonic regression once, ranks each day's test claims, and takes the AUC.
"""

import json
import sys

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

path, places = sys.argv[1], int(sys.argv[2])
claims = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
claims["fraud"] = claims["outcome"] == "fraud"
train, test = claims[claims["split"] == "train"], claims[claims["split"] == "test"]
results = {}
for model in ("old_model", "new_model"):
    chance = IsotonicRegression(out_of_bounds="clip").fit(train[model], train["fraud"]).predict(test[model])
    gain = chance * (0.6 * test["amount"] - 60) - (1 - chance) * 85
    investigated = (gain > 0) & (gain.groupby(test["day"]).rank(method="first", ascending=False) <= places)
    if_investigated, if_paid = np.where(test["fraud"], 60, 85), np.where(test["fraud"], 0.6 * test["amount"], 0)
    by_region = pd.Series(np.where(investigated, if_investigated, if_paid), test.index).groupby(test["region"]).sum()
    results[model] = {"cost": by_region.sum(), "auc": roc_auc_score(test["fraud"], test[model])}
print(json.dumps(results))

"""What an analyst would write with pandas and scikit-learn to find just the threshold and the AUC."""

import json
import sys

import pandas as pd
from sklearn.metrics import auc, roc_curve

path, fp, fn = sys.argv[1], *map(float, sys.argv[2:])
cases = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
fpr, tpr, thresholds = roc_curve(cases["y"], cases["s"])
positives = cases["y"].sum()
costs = fp * (len(cases) - positives) * fpr + fn * positives * (1 - tpr)
print(json.dumps({"threshold": thresholds[costs.argmin()], "cost": costs.min(), "auc": auc(fpr, tpr)}))

"""KServe with a scikit-learn pipeline of the same shape. Runs in an environment of its own.

KServe's own server listens on every address, so its routes are served here on loopback, without its logging.

python kserve_peer.py TRAINING.csv PORT
"""

import sys
import warnings

import kserve
import numpy as np
import pandas as pd
import uvicorn
from fastapi import FastAPI
from kserve.protocol.dataplane import DataPlane
from kserve.protocol.rest.v1_endpoints import register_v1_endpoints
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


class Peer(kserve.Model):
    def __init__(self, table):
        super().__init__("peer")
        inputs, target = table.iloc[:, :-1], table.iloc[:, -1]
        numbers = list(inputs.select_dtypes("number"))
        encoder = make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(inputs.drop(columns=numbers))),
        )
        with warnings.catch_warnings(action="ignore"):
            self.pipeline = make_pipeline(encoder, MLPClassifier([64], max_iter=2)).fit(inputs, target)
        self.ready = True

    async def predict(self, payload, headers=None):
        scores = self.pipeline.predict_proba(pd.DataFrame(payload["instances"]))
        top = self.pipeline.classes_[np.argsort(-scores, axis=1)[:, :3]]
        return {"predictions": scores.tolist(), "selected": top.tolist()}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "ORJSONResponse")
    models = kserve.ModelRepository()
    models.update(Peer(pd.read_csv(sys.argv[1])))
    app = FastAPI()
    register_v1_endpoints(app, DataPlane(models), None)
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning", access_log=False)

"""FLAML with its defaults, in whichever release the setup's requirements name."""

from flaml import AutoML
from taskselect_adapter import Result, serve

METRICS = {"auc": "roc_auc", "neg_logloss": "log_loss", "neg_rmse": "rmse"}


def search(problem):
    # Plain names, since LightGBM refuses some characters.
    names = [f"x{number}" for number in range(len(problem.columns))]
    train, validation, test = (
        part.set_axis(names, axis=1) for part in (problem.train, problem.validation, problem.test)
    )
    problem.use_budget_clock()
    automl = AutoML()
    automl.fit(
        train,
        problem.train_labels,
        X_val=validation,
        y_val=problem.validation_labels,
        task="classification" if problem.n_classes else "regression",
        metric=METRICS[problem.metric],
        time_budget=problem.seconds or -1,
        max_iter=problem.trials,
        n_jobs=1,
        seed=problem.seed,
        verbose=0,
    )

    def predict(rows):
        if problem.type == "regression":
            return automl.predict(rows)
        probabilities = automl.predict_proba(rows)
        return probabilities[:, 1] if problem.type == "binary" else probabilities

    best = {"learner": automl.best_estimator, **automl.best_config}
    return Result(predict(validation), predict(test), best_params=best)


if __name__ == "__main__":
    serve(search)

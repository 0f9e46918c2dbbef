# AutoGluon's tabular predictor. Its default models end early on small tasks, so it gets its
# portfolio of about a hundred, which begins with those. The options go to its fit().
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: autogluon
  requirements:
    - autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3
  task_types: [binary, multiclass, regression]
  options:
    hyperparameters: zeroshot

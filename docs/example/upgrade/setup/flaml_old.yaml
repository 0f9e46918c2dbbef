# FLAML's last 1.x release, with the libraries of its day.
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: docs/example/upgrade/flaml_adapter.py
  task_types: [binary, multiclass, regression]
  python: "3.11"
  requirements:
    - flaml==1.2.4
    - lightgbm==3.3.5
    - xgboost==1.7.5
    - scikit-learn==1.2.2
    - pandas==2.0.1
    - numpy==1.24.3

# fastText's own autotune, on a task's text columns. Installing it takes a C++ compiler.
text_only: true
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: fasttext
  requirements: [fasttext==0.9.3, pandas, psutil]

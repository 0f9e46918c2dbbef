# A small search, with shared weights, over TextNAS's kinds of layer. It wants a budget of minutes.
text_only: true
system:
  _target_: taskselect.automl.external.AdapterSystem
  adapter: textnas
  requirements: [torch==2.13.0, pandas]

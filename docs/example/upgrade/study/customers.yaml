# The 10 data sets that play production.
defaults: [benchmark, _self_]

only: [ames_housing, caravan, churn, eucalyptus, kr-vs-kp, profb, socmob, vehicle, wdbc, wilt]

json: false
workers: null
stop_after: null
dry_run: false
retry_failed: false
limits:
  seconds: null
  prepare_seconds: 3600.0
  memory_gb: null
executor:
  name: local
  address: null
changes:
- - baseline
  - dnn_only
- - baseline
  - transfer
- - baseline
  - budget_5x
- - baseline
  - library_swap
filters:
- all
- random
- n_rows
- n_features
- descriptors
- performance
- oracle
- calibrated
lengths: null
holdout_sizes: null
partition:
  kinds:
  - random
  - shift
  train_size: null
  train_group: openml
n_partitions: 1000
trials_setup: null
pairing: null
ties: half
quality: quality
name: reference
out: outputs/published
log: null
seed: 0
tasks:
  PhishingWebsites:
    target: Result
    positive_class: '-1'
    group: openml
    openml_id: 4534
    openml_task_id: 14952
    credit: Rami M. Mohammad, Lee McCluskey, Fadi Thabtah (UCI)
    licence: CC BY 4.0
  adult:
    target: class
    positive_class: '>50K'
    group: openml
    openml_id: 1590
    openml_task_id: 7592
    credit: Ronny Kohavi and Barry Becker (UCI)
    licence: CC BY 4.0
  bank-marketing:
    target: Class
    positive_class: '2'
    group: openml
    openml_id: 1461
    openml_task_id: 14965
    credit: Sergio Moro, Raul Laureano, Paulo Cortez (UCI)
    licence: CC BY 4.0
  churn:
    target: class
    positive_class: '1'
    group: openml
    openml_id: 40701
    openml_task_id: 167141
    credit: Author unknown on OpenML; distributed through PMLB
  electricity:
    target: class
    positive_class: UP
    group: openml
    openml_id: 151
    openml_task_id: 219
    credit: M. Harries, J. Gama, A. Bifet
  kr-vs-kp:
    target: class
    positive_class: nowin
    group: openml
    openml_id: 3
    openml_task_id: 3
    credit: Alen Shapiro (UCI)
    licence: CC BY 4.0
  numerai28.6:
    target: attribute_21
    positive_class: '1'
    group: openml
    openml_id: 23517
    openml_task_id: 167120
    credit: Numer.ai
  sick:
    target: Class
    positive_class: sick
    group: openml
    openml_id: 38
    openml_task_id: 3021
    credit: Garavan Institute and J. Ross Quinlan (UCI)
    licence: CC BY 4.0
  spambase:
    target: class
    positive_class: '1'
    group: openml
    openml_id: 44
    openml_task_id: 43
    credit: Mark Hopkins, Erik Reeber, George Forman, Jaap Suermondt (UCI)
    licence: CC BY 4.0
  nomao:
    target: Class
    positive_class: '1'
    group: openml
    openml_id: 1486
    openml_task_id: 9977
    credit: Nomao Labs; Laurent Candillier and Vincent Lemaire (UCI)
    licence: CC BY 4.0
  jm1:
    target: defects
    positive_class: 'true'
    group: openml
    openml_id: 1053
    openml_task_id: 3904
    credit: Mike Chapman, NASA Metrics Data Program (PROMISE repository)
  Internet-Advertisements:
    target: class
    positive_class: ad
    group: openml
    openml_id: 40978
    openml_task_id: 167125
    credit: Nicholas Kushmerick (UCI)
    licence: CC BY 4.0
  phoneme:
    target: Class
    positive_class: '2'
    group: openml
    openml_id: 1489
    openml_task_id: 9952
    credit: Dominique Van Cappel, THOMSON-SINTRA (ELENA project, KEEL)
  madelon:
    target: Class
    positive_class: '1'
    group: openml
    openml_id: 1485
    openml_task_id: 9976
    credit: Isabelle Guyon (NIPS 2003 feature selection challenge, UCI)
    licence: CC BY 4.0
  Bioresponse:
    target: target
    positive_class: '0'
    group: openml
    openml_id: 4134
    openml_task_id: 9910
    credit: Boehringer Ingelheim (Kaggle, Predicting a Biological Response)
  wilt:
    target: class
    positive_class: '2'
    group: openml
    openml_id: 40983
    openml_task_id: 146820
    credit: Brian Johnson (UCI)
    licence: CC BY 4.0
  civil_comments:
    target: toxicity
    threshold: 0.5
    group: other
    download:
      files:
      - url: https://huggingface.co/datasets/google/civil_comments/resolve/f2970eb3a55777454c94069077cc8d9b5866312d/data/train-00000-of-00002.parquet
        sha256: c20f01c3aecbdd942886cacb0ee67e995df33bc712a622fde75927ed3d6ccefe
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/google/civil_comments/resolve/f2970eb3a55777454c94069077cc8d9b5866312d/data/train-00001-of-00002.parquet
        sha256: a76af69d7b24758bc38b196bc422d4767935c1dd7d3c1465554649c546d99ccb
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/google/civil_comments/resolve/f2970eb3a55777454c94069077cc8d9b5866312d/data/validation-00000-of-00001.parquet
        sha256: 2e0eb65474e7e1290df8689fc93eea783160c898c09ae15382c0a9662367bd03
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/google/civil_comments/resolve/f2970eb3a55777454c94069077cc8d9b5866312d/data/test-00000-of-00001.parquet
        sha256: 410f803ff161e7c4ba005db7de5b444cac413f4861bf056b0fd69d670d75aa08
        members: []
        constants: {}
      format: parquet
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    drop_columns:
    - severe_toxicity
    - obscene
    - threat
    - insult
    - identity_attack
    - sexual_explicit
    text_columns:
    - text
    credit: Borkan et al. 2019, Jigsaw / Civil Comments
    licence: CC0 1.0
  imdb:
    target: label
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://huggingface.co/datasets/stanfordnlp/imdb/resolve/e6281661ce1c48d982bc483cf8a173c1bbeb5d31/plain_text/train-00000-of-00001.parquet
        sha256: db47d16b5c297cc0dd625e519c81319c24c9149e70e8496de5475f6fa928342c
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/stanfordnlp/imdb/resolve/e6281661ce1c48d982bc483cf8a173c1bbeb5d31/plain_text/test-00000-of-00001.parquet
        sha256: b52e26e2f872d282ffac460bf9770b25ac6f102cda0e6ca7158df98c94e8b3da
        members: []
        constants: {}
      format: parquet
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    text_columns:
    - text
    credit: Maas et al. 2011, Large Movie Review Dataset
  census:
    target: income_level
    positive_class: 50000+.
    group: other
    download:
      files:
      - url: https://archive.ics.uci.edu/static/public/117/census+income+kdd.zip
        sha256: 54fd206becffcfaf099544c3938c681d64a65709800c94c00a4fba0a00df10c9
        members:
        - census.tar.gz!census-income.data
        - census.tar.gz!census-income.test
        constants: {}
      format: csv
      columns:
      - age
      - class_of_worker
      - detailed_industry_recode
      - detailed_occupation_recode
      - education
      - wage_per_hour
      - enroll_in_edu_inst_last_wk
      - marital_stat
      - major_industry_code
      - major_occupation_code
      - race
      - hispanic_origin
      - sex
      - member_of_a_labor_union
      - reason_for_unemployment
      - full_or_part_time_employment_stat
      - capital_gains
      - capital_losses
      - dividends_from_stocks
      - tax_filer_stat
      - region_of_previous_residence
      - state_of_previous_residence
      - detailed_household_and_family_stat
      - detailed_household_summary_in_household
      - instance_weight
      - migration_code_change_in_msa
      - migration_code_change_in_reg
      - migration_code_move_within_reg
      - live_in_this_house_1_year_ago
      - migration_prev_res_in_sunbelt
      - num_persons_worked_for_employer
      - family_members_under_18
      - country_of_birth_father
      - country_of_birth_mother
      - country_of_birth_self
      - citizenship
      - own_business_or_self_employed
      - fill_inc_questionnaire_for_veterans_admin
      - veterans_benefits
      - weeks_worked_in_year
      - year
      - income_level
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values:
      - '?'
      rename: {}
      drop_columns: []
      rows: null
    drop_columns:
    - instance_weight
    categorical_columns:
    - detailed_industry_recode
    - detailed_occupation_recode
    - own_business_or_self_employed
    - veterans_benefits
    credit: US Census Bureau; donors Terran Lane and Ronny Kohavi; UCI data set 117
    licence: CC BY 4.0
  yelp:
    target: label
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://huggingface.co/datasets/fancyzhx/yelp_polarity/resolve/bbf1c97a1f0cf005e5aded43839fd814654a1557/plain_text/train-00000-of-00001.parquet
        sha256: null
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/fancyzhx/yelp_polarity/resolve/bbf1c97a1f0cf005e5aded43839fd814654a1557/plain_text/test-00000-of-00001.parquet
        sha256: null
        members: []
        constants: {}
      format: parquet
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    text_columns:
    - text
    credit: Zhang, Zhao and LeCun 2015, from the Yelp Dataset Challenge 2015
    licence: Yelp Dataset terms, which forbid redistribution
  criteo:
    target: visit
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://huggingface.co/datasets/criteo/criteo-uplift/resolve/2424920019e49d52d72c13ac1143ec5d53af276b/criteo-research-uplift-v2.1.csv.gz
        sha256: 2716e1bf0fd157a93b5bf86924d9088419dfbac2022c6cd90030220634f616dc
        members: []
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    drop_columns:
    - conversion
    credit: Diemert, Betlei, Renaudin and Amini 2018, Criteo AI Lab
    licence: CC BY-NC-SA 4.0
  sms_spam:
    target: label
    positive_class: spam
    group: other
    download:
      files:
      - url: https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip
        sha256: 1587ea43e58e82b14ff1f5425c88e17f8496bfcdb67a583dbff9eefaf9963ce3
        members:
        - SMSSpamCollection
        constants: {}
      format: csv
      columns:
      - label
      - text
      separator: "\t"
      quoted: false
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    text_columns:
    - text
    credit: Almeida and Gomez Hidalgo 2011; UCI 228
    licence: CC BY 4.0
  rotten_tomatoes:
    target: label
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://huggingface.co/datasets/cornell-movie-review-data/rotten_tomatoes/resolve/main/train.parquet
        sha256: null
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/cornell-movie-review-data/rotten_tomatoes/resolve/main/validation.parquet
        sha256: null
        members: []
        constants: {}
      - url: https://huggingface.co/datasets/cornell-movie-review-data/rotten_tomatoes/resolve/main/test.parquet
        sha256: null
        members: []
        constants: {}
      format: parquet
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    text_columns:
    - text
    credit: Pang and Lee 2005
  clickbait:
    target: clickbait
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://raw.githubusercontent.com/bhargaviparanjape/clickbait/203d979a81545ae6160ff45ffdac83e74469c97a/dataset/clickbait_data.gz
        sha256: a174ae2a377908ae58a514416c01a19c882de27fa6b1500da3774114e332a546
        members: []
        constants:
          clickbait: '1'
      - url: https://raw.githubusercontent.com/bhargaviparanjape/clickbait/203d979a81545ae6160ff45ffdac83e74469c97a/dataset/non_clickbait_data.gz
        sha256: 4baa2a3cf6b28a48b765e4f763b5d5f03535caae1c70a26f680d39b0ca782a05
        members: []
        constants:
          clickbait: '0'
      format: lines
      columns:
      - headline
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    text_columns:
    - headline
    credit: Chakraborty et al. 2016
    licence: MIT
  amazon_employee_access:
    target: ACTION
    positive_class: '1'
    group: other
    openml_id: 4135
    openml_task_id: 34539
    credit: Amazon, Kaggle Employee Access Challenge 2013
  caravan:
    target: Purchase
    positive_class: 'Yes'
    group: other
    download:
      files:
      - url: https://vincentarelbundock.github.io/Rdatasets/csv/ISLR/Caravan.csv
        sha256: null
        members: []
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns:
      - rownames
      rows: 5822
    categorical_columns:
    - MOSTYPE
    - MOSHOOFD
    credit: van der Putten and van Someren 2000, Sentient Machine Research
    licence: non-commercial research and education
  credit_default:
    target: default.payment.next.month
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://archive.ics.uci.edu/static/public/350/default+of+credit+card+clients.zip
        sha256: null
        members:
        - default of credit card clients.xls
        constants: {}
      format: xls
      columns: []
      separator: ','
      quoted: true
      skip_rows: 1
      missing_values: []
      rename:
        default payment next month: default.payment.next.month
      drop_columns:
      - ID
      rows: null
    categorical_columns:
    - SEX
    - EDUCATION
    - MARRIAGE
    credit: Yeh and Lien 2009; UCI 350
    licence: CC BY 4.0
  online_shoppers:
    target: Revenue
    positive_class: 'true'
    group: other
    download:
      files:
      - url: https://archive.ics.uci.edu/static/public/468/online+shoppers+purchasing+intention+dataset.zip
        sha256: null
        members:
        - online_shoppers_intention.csv
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values: []
      rename: {}
      drop_columns: []
      rows: null
    categorical_columns:
    - OperatingSystems
    - Browser
    - Region
    - TrafficType
    credit: Sakar et al. 2018; UCI 468
    licence: CC BY 4.0
  hotel_cancellations:
    target: is_canceled
    positive_class: '1'
    group: other
    download:
      files:
      - url: https://raw.githubusercontent.com/rfordatascience/tidytuesday/d75aaa0d31596ad6487ae0db20138067d301e031/data/2020/2020-02-11/hotels.csv
        sha256: 7c2ae42a7353905ea136e5c2287f17c92c5435826598bfbb8491c6f0c7b1fc06
        members: []
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values:
      - NA
      - 'NULL'
      rename: {}
      drop_columns:
      - reservation_status
      - reservation_status_date
      rows: null
    drop_columns:
    - assigned_room_type
    - country
    - required_car_parking_spaces
    categorical_columns:
    - agent
    - company
    credit: Antonio, de Almeida and Nunes 2019
    licence: CC BY 4.0
  diabetes_readmission:
    target: readmitted
    positive_class: <30
    group: other
    download:
      files:
      - url: https://archive.ics.uci.edu/static/public/296/diabetes+130-us+hospitals+for+years+1999-2008.zip
        sha256: null
        members:
        - diabetic_data.csv
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values:
      - '?'
      rename: {}
      drop_columns:
      - encounter_id
      - patient_nbr
      rows: null
    categorical_columns:
    - admission_type_id
    - discharge_disposition_id
    - admission_source_id
    - diag_1
    - diag_2
    - diag_3
    credit: Strack et al. 2014; UCI 296
    licence: CC BY 4.0
  flight_delay:
    target: arr_delay
    threshold: 15.0
    group: other
    download:
      files:
      - url: https://vincentarelbundock.github.io/Rdatasets/csv/nycflights13/flights.csv
        sha256: null
        members: []
        constants: {}
      format: csv
      columns: []
      separator: ','
      quoted: true
      skip_rows: 0
      missing_values:
      - NA
      rename: {}
      drop_columns: []
      rows: 336776
    feature_columns:
    - month
    - day
    - sched_dep_time
    - sched_arr_time
    - carrier
    - flight
    - tailnum
    - origin
    - dest
    - distance
    - hour
    - minute
    categorical_columns:
    - flight
    credit: US Bureau of Transportation Statistics; Hadley Wickham, nycflights13
    licence: CC0
only: null
mirror: outputs/mirror
subsample: true
split_seed: 0
download_seconds: 1800.0
openml_server: https://www.openml.org/api/v1/xml
setups:
  baseline:
    system:
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.TPE
        startup_trials: 6
        candidates: 24
  dnn_only:
    system:
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.TPE
        startup_trials: 6
        candidates: 24
      families:
      - dnn
  transfer:
    system:
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.TPE
        startup_trials: 6
        candidates: 24
    warm_start:
      setup: baseline
      group: openml
  budget_5x:
    system:
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.TPE
        startup_trials: 6
        candidates: 24
    budget_factor: 5
  library_swap:
    system:
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.TPE
        startup_trials: 6
        candidates: 24
      learners:
        boosted_trees:
          _target_: taskselect.automl.learners.sklearn_trees.SklearnBoosting
        linear:
          _target_: taskselect.automl.learners.sklearn_models.SklearnLinear
        random_forest:
          _target_: taskselect.automl.learners.lightgbm_trees.LightGBMForest
        dnn:
          _target_: taskselect.automl.learners.sklearn_models.SklearnDNN
  optimizer_random:
    system:
      optimizer:
        _target_: taskselect.automl.optimizers.samplers.Random
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
  optimizer_gp:
    system:
      optimizer:
        _target_: taskselect.automl.optimizers.bayesian.GaussianProcess
        acquisition: ei
        startup_trials: 6
        candidates: 200
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
  optimizer_hyperband:
    system:
      optimizer:
        _target_: taskselect.automl.optimizers.multi_fidelity.Hyperband
        first_rung: 1
        reduction: 3
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
  optimizer_bohb:
    system:
      optimizer:
        _target_: taskselect.automl.optimizers.multi_fidelity.BOHB
        first_rung: 1
        reduction: 3
        startup_trials: 6
      _target_: taskselect.automl.standin.StandIn
      space:
        _target_: taskselect.automl.space.Space
        families:
          boosted_trees:
            learner:
              _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
            parameters:
              learning_rate:
                low: 0.035
                high: 0.2
                log: true
              leaves:
                low: 4
                high: 64
                log: true
              min_leaf:
                low: 2
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              row_share:
                low: 0.6
                high: 1.0
              l2:
                low: 0.01
                high: 30
                log: true
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - leaves: 8
              learning_rate: 0.15
              row_share: 1.0
            - leaves: 32
              learning_rate: 0.08
              column_share: 0.4
            - leaves: 6
              learning_rate: 0.05
              min_leaf: 20
              column_share: 0.3
              row_share: 0.7
              l2: 10
            - leaves: 24
              min_leaf: 4
              column_share: 0.8
              random_splits: true
              keep: 0.05
          linear:
            learner:
              _target_: taskselect.automl.learners.linear.NewtonLinear
            parameters:
              l2:
                low: 0.03
                high: 100
                log: true
              numbers:
              - piecewise
              - standard
              - quantile
              categories:
              - mixed
              - one_hot
              ngrams:
              - words
              - characters
              - both
              weighting:
              - bayes
              - tfidf
              keep:
              - 1.0
              - 0.25
              - 0.05
            starts:
            - {}
            - l2: 2
              numbers: standard
              categories: one_hot
              ngrams: both
          random_forest:
            learner:
              _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
            parameters:
              leaves:
                low: 32
                high: 2048
                log: true
              min_leaf:
                low: 1
                high: 32
                log: true
              column_share:
                low: 0.1
                high: 0.8
                log: true
              row_share:
                low: 0.3
                high: 0.9
              random_splits:
              - false
              - true
              categories:
              - target
              - ordinal
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          dnn:
            learner:
              _target_: taskselect.automl.learners.dnn.NumPyDNN
            parameters:
              layers:
                low: 1
                high: 3
              width:
                low: 24
                high: 128
                log: true
              learning_rate:
                low: 0.004
                high: 0.03
                log: true
              weight_decay:
                low: 0.01
                high: 2.0
                log: true
              dropout:
                low: 0.0
                high: 0.4
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          cross:
            learner:
              _target_: taskselect.automl.learners.cross.Cross
            parameters:
              order:
                low: 2
                high: 5
              trees:
                low: 12
                high: 64
                log: true
              column_share:
                low: 0.2
                high: 1.0
              l1:
                low: 0.003
                high: 0.2
                log: true
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
          adanet:
            learner:
              _target_: taskselect.automl.learners.adanet.AdaNet
            parameters:
              width:
                low: 16
                high: 64
                log: true
              updates:
                low: 16
                high: 64
                log: true
              learning_rate:
                low: 0.006
                high: 0.04
                log: true
              complexity_penalty:
                low: 0.0001
                high: 0.02
                log: true
              numbers:
              - standard
              - quantile
              - piecewise
              ngrams:
              - words
              - characters
              keep:
              - 1.0
              - 0.25
              - 0.05
optimizer:
  _target_: taskselect.automl.optimizers.samplers.TPE
  startup_trials: 6
  candidates: 24
space:
  _target_: taskselect.automl.space.Space
  families:
    boosted_trees:
      learner:
        _target_: taskselect.automl.learners.lightgbm_trees.LightGBMBoosting
      parameters:
        learning_rate:
          low: 0.035
          high: 0.2
          log: true
        leaves:
          low: 4
          high: 64
          log: true
        min_leaf:
          low: 2
          high: 64
          log: true
        column_share:
          low: 0.2
          high: 1.0
        row_share:
          low: 0.6
          high: 1.0
        l2:
          low: 0.01
          high: 30
          log: true
        random_splits:
        - false
        - true
        categories:
        - target
        - ordinal
        ngrams:
        - words
        - characters
        keep:
        - 1.0
        - 0.25
        - 0.05
      starts:
      - leaves: 8
        learning_rate: 0.15
        row_share: 1.0
      - leaves: 32
        learning_rate: 0.08
        column_share: 0.4
      - leaves: 6
        learning_rate: 0.05
        min_leaf: 20
        column_share: 0.3
        row_share: 0.7
        l2: 10
      - leaves: 24
        min_leaf: 4
        column_share: 0.8
        random_splits: true
        keep: 0.05
    linear:
      learner:
        _target_: taskselect.automl.learners.linear.NewtonLinear
      parameters:
        l2:
          low: 0.03
          high: 100
          log: true
        numbers:
        - piecewise
        - standard
        - quantile
        categories:
        - mixed
        - one_hot
        ngrams:
        - words
        - characters
        - both
        weighting:
        - bayes
        - tfidf
        keep:
        - 1.0
        - 0.25
        - 0.05
      starts:
      - {}
      - l2: 2
        numbers: standard
        categories: one_hot
        ngrams: both
    random_forest:
      learner:
        _target_: taskselect.automl.learners.sklearn_trees.SklearnForest
      parameters:
        leaves:
          low: 32
          high: 2048
          log: true
        min_leaf:
          low: 1
          high: 32
          log: true
        column_share:
          low: 0.1
          high: 0.8
          log: true
        row_share:
          low: 0.3
          high: 0.9
        random_splits:
        - false
        - true
        categories:
        - target
        - ordinal
        ngrams:
        - words
        - characters
        keep:
        - 1.0
        - 0.25
        - 0.05
    dnn:
      learner:
        _target_: taskselect.automl.learners.dnn.NumPyDNN
      parameters:
        layers:
          low: 1
          high: 3
        width:
          low: 24
          high: 128
          log: true
        learning_rate:
          low: 0.004
          high: 0.03
          log: true
        weight_decay:
          low: 0.01
          high: 2.0
          log: true
        dropout:
          low: 0.0
          high: 0.4
        numbers:
        - standard
        - quantile
        - piecewise
        ngrams:
        - words
        - characters
        keep:
        - 1.0
        - 0.25
        - 0.05
    cross:
      learner:
        _target_: taskselect.automl.learners.cross.Cross
      parameters:
        order:
          low: 2
          high: 5
        trees:
          low: 12
          high: 64
          log: true
        column_share:
          low: 0.2
          high: 1.0
        l1:
          low: 0.003
          high: 0.2
          log: true
        ngrams:
        - words
        - characters
        keep:
        - 1.0
        - 0.25
        - 0.05
    adanet:
      learner:
        _target_: taskselect.automl.learners.adanet.AdaNet
      parameters:
        width:
          low: 16
          high: 64
          log: true
        updates:
          low: 16
          high: 64
          log: true
        learning_rate:
          low: 0.006
          high: 0.04
          log: true
        complexity_penalty:
          low: 0.0001
          high: 0.02
          log: true
        numbers:
        - standard
        - quantile
        - piecewise
        ngrams:
        - words
        - characters
        keep:
        - 1.0
        - 0.25
        - 0.05
repeats: 5
budget:
  seconds: 10.0
  trials: null
  clock: cpu

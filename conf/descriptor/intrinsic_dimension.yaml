_target_: taskselect.data.complexity.intrinsic_dimension
variance: 0.95

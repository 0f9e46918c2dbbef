_target_: taskselect.data.complexity.stump_landmark

_target_: taskselect.data.complexity.linear_landmark

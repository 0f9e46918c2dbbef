_target_: taskselect.data.complexity.class_entropy

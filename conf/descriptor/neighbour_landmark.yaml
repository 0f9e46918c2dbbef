_target_: taskselect.data.complexity.neighbour_landmark
neighbours: 5

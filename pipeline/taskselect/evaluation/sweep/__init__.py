"""The paper's experiment: every filter, on many partitions of a log, for every change."""

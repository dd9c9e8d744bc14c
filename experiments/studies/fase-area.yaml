# The paper's Table 2.
name: the area of FaSe
workload: area
target: rocket
defenses: [fase-llsf]

# The ROS package `headway` is the repository's root, one folder up. Needs colcon-defaults.
build:
  base-paths: [..]
list:
  base-paths: [..]
test:
  base-paths: [..]

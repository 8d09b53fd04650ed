# The ROS package `headway` is the repository's root, and hides what is below it from colcon.
# So both are named. Needs colcon-defaults.
build:
  base-paths: [.., src]
list:
  base-paths: [.., src]
test:
  base-paths: [.., src]

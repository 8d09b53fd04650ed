#!/bin/sh
# Builds headway_msgs into a virtual environment that has ROS from pip. A robot needs none of this.
set -eu
venv=$(realpath "$1")
cd "$(dirname "$0")"
export PATH="$venv/bin:$PATH" AMENT_PREFIX_PATH="$venv"

# The wheels' CMake files name the Python headers of the machine that built them.
headers=$(python -c 'import numpy, sysconfig as s; print(s.get_path("include"), numpy.get_include(), sep=";")')
sed -i "s|\"/opt/python/[^\"]*\"|\"$headers\"|" "$venv"/share/*/cmake/*_pyExport.cmake

colcon --log-base "$venv/log" build --base-paths src --build-base "$venv/build" \
  --merge-install --install-base "$venv"

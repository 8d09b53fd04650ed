cmake_minimum_required(VERSION 3.16)
project(headway NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(headway PACKAGE_DIR src/headway)
ament_python_install_package(headway_export PACKAGE_DIR export_tools/headway_export)

install(DIRECTORY models/bundle models/clips DESTINATION ${PYTHON_INSTALL_DIR}/headway/models)
install(DIRECTORY launch ros2_ws/src/headway_msgs/msg DESTINATION ${PYTHON_INSTALL_DIR}/headway)
install(DIRECTORY launch DESTINATION share/headway)
install(PROGRAMS scripts/arm scripts/monitor DESTINATION lib/headway)
install(PROGRAMS scripts/headway DESTINATION bin)

ament_package()

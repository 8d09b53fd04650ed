cmake_minimum_required(VERSION 3.20)
project(headway NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(headway PACKAGE_DIR src/headway)
ament_python_install_package(headway_export PACKAGE_DIR export_tools/headway_export)

install(DIRECTORY models/bundle models/clips DESTINATION ${PYTHON_INSTALL_DIR}/headway/models)
install(DIRECTORY launch ros2_ws/src/headway_msgs/msg DESTINATION ${PYTHON_INSTALL_DIR}/headway)
install(DIRECTORY launch DESTINATION share/headway)

# colcon does not read pyproject.toml's entry points, so each program is written here.
function(entry_point name destination module call)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/programs/${name})
  file(GENERATE OUTPUT ${program}
    CONTENT "#!/usr/bin/env python3\nimport sys\nfrom ${module} import main\nsys.exit(${call})\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${program} DESTINATION ${destination})
endfunction()

entry_point(headway bin headway.cli.main "main()")
entry_point(monitor lib/headway headway.cli.main "main(['node', *sys.argv[1:]])")
entry_point(arm lib/headway headway.demo.arm "main()")

ament_package()

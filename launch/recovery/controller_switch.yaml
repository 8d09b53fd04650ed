# A policy that streams commands: take its controller away, and let another hold the arm.
# Change the two names to yours. This is no emergency stop.
rules:
  - name: switch to holding
    when: [failure, stall, blind]
    steps:
      - call: /controller_manager/switch_controller
        type: controller_manager_msgs/srv/SwitchController
        with:
          deactivate_controllers: [forward_position_controller]
          activate_controllers: [arm_controller]
          strictness: BEST_EFFORT
          timeout: {sec: 1}
        timeout: 2

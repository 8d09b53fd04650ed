# MoveIt Servo, from Jazzy on: pause it. This is no emergency stop.
# On Humble, the type is std_srvs/srv/Trigger, and the step has no `with`.
rules:
  - name: pause Servo
    when: [failure, stall]
    tries: 100
    steps:
      - call: /servo_node/pause_servo
        type: std_srvs/srv/SetBool
        with: {data: true}
        timeout: 1

# The rules of `headway demo --live`: halt the simulated arm, send it home, and try again.
rules:
  - name: try again
    when: [failure, stall]
    tries: 3
    steps:
      - {call: arm/halt, type: std_srvs/srv/Trigger}
      - {call: arm/go_home, type: std_srvs/srv/Trigger, timeout: 30}
      - {call: arm/go, type: std_srvs/srv/Trigger}
      - retry
    escalate:
      - {call: arm/halt, type: std_srvs/srv/Trigger}

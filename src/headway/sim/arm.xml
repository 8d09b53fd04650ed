<!-- $franka is the folder of the Panda model that Gymnasium-Robotics ships. $scene is what surrounds it. -->
<mujoco model="table">
  <include file="$franka/assets.xml"/>
  <compiler meshdir="$franka/meshes"/>
  <option noslip_iterations="2" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <default>
    <default class="show">
      <geom contype="0" conaffinity="0" mass="0"/>
    </default>
    <default class="arm">
      <position kp="9000" forcerange="-400 400"/>
    </default>
    <default class="finger">
      <position kp="1500" forcerange="-70 70"/>
    </default>
  </default>
  <worldbody>
    <include file="$franka/chain.xml"/>
  </worldbody>
  <include file="$scene"/>
  <actuator>
    <position class="arm" joint="robot:panda0_joint1"/>
    <position class="arm" joint="robot:panda0_joint2"/>
    <position class="arm" joint="robot:panda0_joint3"/>
    <position class="arm" joint="robot:panda0_joint4"/>
    <position class="arm" joint="robot:panda0_joint5" kp="1500"/>
    <position class="arm" joint="robot:panda0_joint6" kp="1500"/>
    <position class="arm" joint="robot:panda0_joint7" kp="1500"/>
    <position class="finger" joint="robot:panda0_finger_joint1"/>
    <position class="finger" joint="robot:panda0_finger_joint2"/>
  </actuator>
</mujoco>

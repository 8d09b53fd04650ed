<mujocoinclude>
  <visual>
    <quality offsamples="0" shadowsize="0" numslices="12" numstacks="6" numquads="1"/>
    <headlight ambient=".4 .4 .4" diffuse=".3 .3 .3" specular="0 0 0"/>
  </visual>
  <asset>
    <texture name="sky" type="skybox" builtin="gradient" rgb1=".55 .6 .68" rgb2=".25 .28 .33" width="32" height="192"/>
    <texture name="top" type="2d" builtin="checker" rgb1=".62 .5 .36" rgb2=".58 .46 .33" width="64" height="64"/>
    <material name="table" texture="top" texrepeat="6 6" specular="0"/>
  </asset>
  <default>
    <default class="tray">
      <geom type="box" rgba=".15 .35 .8 1"/>
    </default>
  </default>
  <worldbody>
    <light pos="1 -.6 2" dir="-.3 .3 -1" directional="true" diffuse=".5 .5 .5" castshadow="false"/>
    <camera name="front" pos="1.2 0 .58" xyaxes="0 1 0 -.46 0 .888" fovy="46"/>
    <geom type="box" pos=".4 0 -.05" size=".6 .8 .05" material="table"/>
    <body name="red">
      <freejoint name="red"/>
      <geom type="box" size=".022 .022 .022" mass=".06" rgba=".85 .12 .1 1"/>
    </body>
    <body name="green">
      <freejoint name="green"/>
      <geom type="box" size=".022 .022 .022" mass=".06" rgba=".15 .65 .2 1"/>
    </body>
    <body pos=".29 .32 0">
      <geom class="show" type="box" size=".07 .07 .035" pos="0 0 .035" rgba=".3 .2 .15 1"/>
      <body>
        <joint name="drawer" type="slide" axis="1 0 0" range="0 .11" damping="2" frictionloss=".3"/>
        <geom class="show" type="box" size=".065 .06 .025" pos=".01 0 .03" rgba=".85 .8 .7 1"/>
        <geom name="handle" type="box" size=".016 .018 .018" pos=".105 0 .03" mass=".2" rgba=".15 .15 .18 1"/>
      </body>
    </body>
    <body pos=".61 .29 0">
      <geom name="lamp" class="show" type="box" size=".04 .04 .012" pos="0 0 .012"/>
      <body>
        <joint name="button" type="slide" axis="0 0 1" range="-.012 0" stiffness="200" springref=".005" damping="3"/>
        <geom name="button" type="cylinder" size=".02 .01" pos="0 0 .03" mass=".05" rgba=".55 .2 .7 1"/>
      </body>
    </body>
    <body name="clutter0" mocap="true" pos="0 0 -1">
      <geom name="clutter0" class="show" type="cylinder" size=".028 .04" pos="0 0 .04"/>
    </body>
    <body name="clutter1" mocap="true" pos="0 0 -1">
      <geom name="clutter1" class="show" type="box" size=".025 .045 .012" pos="0 0 .012" euler="0 0 .5"/>
    </body>
    <body name="clutter2" mocap="true" pos="0 0 -1">
      <geom name="clutter2" class="show" type="sphere" size=".025" pos="0 0 .025"/>
    </body>
    <body name="tray" mocap="true">
      <geom class="tray" size=".075 .075 .003" pos="0 0 .003"/>
      <geom class="tray" size=".075 .004 .012" pos="0 .075 .012"/>
      <geom class="tray" size=".075 .004 .012" pos="0 -.075 .012"/>
      <geom class="tray" size=".004 .079 .012" pos=".075 0 .012"/>
      <geom class="tray" size=".004 .079 .012" pos="-.075 0 .012"/>
    </body>
  </worldbody>
</mujocoinclude>

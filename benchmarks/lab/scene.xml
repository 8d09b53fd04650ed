<mujocoinclude>
  <visual>
    <quality offsamples="4" shadowsize="0" numslices="16" numstacks="8" numquads="1"/>
    <headlight ambient=".48 .48 .48" diffuse=".2 .2 .2" specular="0 0 0"/>
  </visual>
  <asset>
    <texture name="grain" type="2d" builtin="flat" rgb1="1 1 1" mark="random" markrgb=".92 .91 .89" random=".3" width="128" height="128"/>
    <material name="table" texture="grain" texrepeat="1 8" specular="0"/>
    <material name="mug" specular="0"/>
    <material name="lookalike" specular="0"/>
  </asset>
  <default>
    <!-- Rolling friction stops what has fallen over, as a handle or a label would. -->
    <default class="thing">
      <geom mass=".08" condim="6" friction="1 .005 .001"/>
    </default>
  </default>
  <worldbody>
    <light name="ceiling" pos=".45 0 2" directional="true" castshadow="false"/>
    <camera name="front" fovy="40"/>
    <geom type="box" pos=".4 0 -.05" size=".6 .8 .05" material="table"/>
    <geom class="show" type="box" pos="-.3 0 0" size=".02 3 1.5" rgba=".6 .64 .68 1"/>
    <body name="mug" childclass="thing">
      <freejoint name="mug"/>
      <geom type="cylinder" size=".024 .035" material="mug"/>
      <geom class="show" type="box" size=".01 .004 .018" pos=".032 0 0" material="mug"/>
      <geom class="show" type="cylinder" size=".02 .001" pos="0 0 .035" name="mug_inside"/>
    </body>
    <body name="lookalike" childclass="thing">
      <freejoint name="lookalike"/>
      <geom type="cylinder" size=".024 .035" material="lookalike"/>
      <geom class="show" type="box" size=".01 .004 .018" pos=".032 0 0" material="lookalike"/>
      <geom class="show" type="cylinder" size=".02 .001" pos="0 0 .035" name="lookalike_inside"/>
    </body>
    <body name="bottle" childclass="thing">
      <freejoint name="bottle"/>
      <geom type="cylinder" size=".023 .06" rgba=".15 .5 .25 1"/>
      <geom type="cylinder" size=".011 .015" pos="0 0 .075" mass=".01" rgba=".9 .9 .85 1"/>
    </body>
    <body name="sponge" childclass="thing">
      <freejoint name="sponge"/>
      <geom type="box" size=".042 .028 .013" rgba=".9 .8 .2 1"/>
    </body>
    <body name="tin" childclass="thing">
      <freejoint name="tin"/>
      <geom type="cylinder" size=".034 .014" rgba=".3 .25 .4 1"/>
    </body>
    <body name="plate" mocap="true">
      <geom type="cylinder" size=".07 .003" pos="0 0 .003" rgba=".2 .38 .7 1"/>
      <geom class="show" type="cylinder" size=".055 .003" pos="0 0 .0035" rgba=".35 .53 .8 1"/>
    </body>
  </worldbody>
</mujocoinclude>

<?xml version="1.0" encoding="UTF-8"?>
<!-- The node loads this by itself, so that a whole raw frame fits into its UDP socket. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="large_receive_buffer" is_default_profile="true">
    <rtps>
      <listenSocketBufferSize>16777216</listenSocketBufferSize>
    </rtps>
  </participant>
</profiles>

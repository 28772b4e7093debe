<?xml version="1.0" encoding="UTF-8"?>
<!-- For robomem and for a camera's driver: Fast DDS's default shared-memory segment is smaller than one image. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shm</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
      <maxMessageSize>4194304</maxMessageSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="robomem" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>large_shm</transport_id></userTransports>
      <!-- UDP stays, and reaches as far as ROS_AUTOMATIC_DISCOVERY_RANGE says. -->
      <useBuiltinTransports>true</useBuiltinTransports>
      <!-- A process that starts later is found with the next announcement: by default only after 3 s. -->
      <builtin>
        <discovery_config>
          <initialAnnouncements>
            <count>25</count>
            <period><nanosec>200000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>

<!-- An alarm halts PickAndPlace. The arm then goes home, and tries again. Those two nodes are yours. -->
<root BTCPP_format="4">
  <BehaviorTree ID="WatchedPick">
    <RetryUntilSuccessful num_attempts="3">
      <Fallback>
        <Parallel success_count="2" failure_count="1">
          <MonitorTask time_limit="30" subgoal="{subgoal}" cause="{cause}"/>
          <PickAndPlace/>
        </Parallel>
        <ForceFailure>
          <GoHome/>
        </ForceFailure>
      </Fallback>
    </RetryUntilSuccessful>
  </BehaviorTree>
</root>

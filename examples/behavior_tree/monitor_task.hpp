// Headway's monitor_task action as a BehaviorTree.ROS2 node. Register it so:
//   BT::RosNodeParams params;
//   params.nh = node;
//   params.default_port_value = "/headway/monitor_task";
//   factory.registerNodeType<MonitorTask>("MonitorTask", params);
#pragma once

#include <memory>
#include <string>

#include <behaviortree_ros2/bt_action_node.hpp>
#include <headway_msgs/action/monitor_task.hpp>

class MonitorTask : public BT::RosActionNode<headway_msgs::action::MonitorTask>
{
public:
  using RosActionNode::RosActionNode;

  static BT::PortsList providedPorts()
  {
    return providedBasicPorts({
      BT::InputPort<std::string>("task"),
      BT::InputPort<double>("time_limit"),
      BT::OutputPort<std::string>("subgoal"),
      BT::OutputPort<std::string>("cause"),
    });
  }

  bool setGoal(Goal & goal) override
  {
    goal.task = getInput<std::string>("task").value_or("");
    goal.time_limit = getInput<double>("time_limit").value_or(0.0);
    return true;
  }

  BT::NodeStatus onFeedback(const std::shared_ptr<const Feedback> feedback) override
  {
    setOutput("subgoal", feedback->state.subgoal);
    setOutput("cause", feedback->state.cause);
    return BT::NodeStatus::RUNNING;
  }

  // Any other outcome aborts the goal, which the base class turns into FAILURE.
  BT::NodeStatus onResultReceived(const WrappedResult & ended) override
  {
    return ended.result->outcome == "success" ? BT::NodeStatus::SUCCESS : BT::NodeStatus::FAILURE;
  }
};

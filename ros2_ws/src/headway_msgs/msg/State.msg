# The whole reading. The stamp is its frame's, or the node's time where there is no frame or stamp.
std_msgs/Header header

# Empty between episodes.
string episode
# From 1. Each retry adds one.
uint32 attempt
string task
string tag
# Seconds since the episode's first frame, pauses included.
float64 elapsed
bool paused
# Between episodes: the scene is a valid start.
bool ready

float32 progress
float32 reward
float32 success_probability
float32 uncertainty
bool succeeded
bool stalled
bool failing
bool blind
string subgoal
string[] completed
string cause
Place place
# The strictest false-alarm rate that would raise the present alarm; otherwise 1.
float32 alarm_rate

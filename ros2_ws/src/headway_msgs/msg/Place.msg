# Where a failure shows. The camera is empty if it shows in no one place.
string camera
# Shares of the whole image's width and height, from the top left.
float32 x
float32 y

# Knows nothing of parloop.
CFLAGS = -O2 -Wall -MD

squares: squares.o

/* The interface between GameNet and a player written in C or C++.
 *
 * Build a shared library, and give its path in the players file:
 *
 *     cc -shared -fPIC -O2 -o player.so player.c
 */
#ifndef GAMENET_H
#define GAMENET_H

#define GAMENET_MOVE_BYTES 56

#ifdef __cplusplus
extern "C" {
#endif

/* Called once for each of your moves. Every game has a process of its own, so
 * static variables start afresh, and are the place for your copy of the board.
 *
 * msg holds the opponent's move, which is always legal. If you move first, the
 * first call finds only zeros there. Write your own move over it.
 *
 * In Chinese Checkers, msg[0] is the number of hops (1 for a step), msg[1] the
 * hole that the marble leaves, and msg[2] onwards the hole that each hop lands
 * in. Holes run from 1 to 121, row by row. Whoever moves first starts in holes
 * 1 to 10, and the other in 112 to 121.
 */
#ifdef _WIN32
__declspec(dllexport)
#endif
void move_game_piece(char *msg);

#ifdef __cplusplus
}
#endif

#endif

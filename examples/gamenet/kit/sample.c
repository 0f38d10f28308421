/* A Chinese Checkers player that takes whichever step or chain of jumps gains the most.
 *
 *     cc -shared -fPIC -O2 -o sample.so sample.c
 *     gamenet game sample.so demo
 */
#include <stdlib.h>
#include <string.h>

#include "gamenet.h"

enum { HOLES = 121, ROWS = 17, EMPTY = 0, MINE, THEIRS };

static const int ROW_LENGTHS[ROWS] = {1, 2, 3, 4, 13, 12, 11, 10, 9, 10, 11, 12, 13, 4, 3, 2, 1};
static const int DX[6] = {2, -2, 1, -1, 1, -1}, DY[6] = {0, 0, 1, 1, -1, -1};

static int xs[HOLES + 1], ys[HOLES + 1], board[HOLES + 1];
static int started, target_row, best_gain;
static char best[GAMENET_MOVE_BYTES];

static void set_up(int moves_first)
{
    int hole = 1;
    for (int y = 0; y < ROWS; y++)
        for (int x = 1 - ROW_LENGTHS[y]; x < ROW_LENGTHS[y]; x += 2, hole++)
            xs[hole] = x, ys[hole] = y;
    for (hole = 1; hole <= 10; hole++) {
        board[hole] = moves_first ? MINE : THEIRS;
        board[HOLES + 1 - hole] = moves_first ? THEIRS : MINE;
    }
    target_row = moves_first ? ROWS - 1 : 0;
    started = 1;
}

/* The hole that lies some way off in a direction, or 0. */
static int along(int from, int direction, int distance)
{
    int x = xs[from] + DX[direction] * distance, y = ys[from] + DY[direction] * distance;
    for (int hole = 1; hole <= HOLES; hole++)
        if (xs[hole] == x && ys[hole] == y)
            return hole;
    return 0;
}

static int remoteness(int hole)
{
    int rows = ys[hole] - target_row;
    return 3 * rows * rows + xs[hole] * xs[hole];
}

static void consider(const char *move)
{
    int from = move[1], to = move[move[0] + 1];
    int gain = remoteness(from) - remoteness(to) + rand() % 16;
    int is_neutral = abs(xs[to]) + abs(ys[to] - 8) > 8;
    if (!is_neutral && gain > best_gain) {
        best_gain = gain;
        memcpy(best, move, sizeof best);
    }
}

/* Only over neighbours: long jumps are left for you to add. */
static void jump(char *move, int hops, char *seen)
{
    for (int direction = 0; direction < 6; direction++) {
        int over = along(move[hops + 1], direction, 1), to = along(move[hops + 1], direction, 2);
        if (to && board[over] != EMPTY && board[to] == EMPTY && !seen[to]) {
            seen[to] = 1;
            move[0] = (char)(hops + 1);
            move[hops + 2] = (char)to;
            consider(move);
            jump(move, hops + 1, seen);
        }
    }
}

static void explore(int from)
{
    char move[GAMENET_MOVE_BYTES] = {1, (char)from}, seen[HOLES + 1] = {0};
    for (int direction = 0; direction < 6; direction++) {
        int to = along(from, direction, 1);
        move[2] = (char)to;
        if (to && board[to] == EMPTY)
            consider(move);
    }
    seen[from] = 1;
    board[from] = EMPTY;
    jump(move, 0, seen);
    board[from] = MINE;
}

static void apply(const char *move, int owner)
{
    board[(int)move[1]] = EMPTY;
    board[(int)move[move[0] + 1]] = owner;
}

void move_game_piece(char *msg)
{
    if (!started)
        set_up(msg[0] == 0);
    if (msg[0])
        apply(msg, THEIRS);
    best_gain = -10000;
    for (int hole = 1; hole <= HOLES; hole++)
        if (board[hole] == MINE)
            explore(hole);
    apply(best, MINE);
    memcpy(msg, best, sizeof best);
}

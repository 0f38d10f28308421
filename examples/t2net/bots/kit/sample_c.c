/* A T2net bot in C. Build it, and try it:
 *
 *     cc -O2 -shared -fPIC -o sample_c.so sample_c.c
 *     t2net rate sample_c.so
 */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "T2net_ct.h"
#include "T2net_it.h"

typedef unsigned char Field[MAX_DIMX][MAX_DIMY];

static T2NetInitInd game;
static BOOL chatty = TRUE;

void T2NetInfo(T2NetInfoRsp *rsp) {
    rsp->algoname = (LPSTR) "Sample C";
    rsp->realname = (LPSTR) "anetpy";
    rsp->description = (LPSTR) "Keeps its stack low and flat. Param turns its chat off or on.";
    rsp->version = (LPSTR) "1.0";
    rsp->interfaceversion = (LPSTR)T2NET_INTERFACE_VERSION;
    rsp->special_blocks = TRUE;
    rsp->pentomino = TRUE;
}

void T2NetInit(T2NetInitInd Init) { game = Init; }

void T2NetParam(void) { chatty = !chatty; }

static int column_height(Field field, int x) {
    int y = 0;
    while (y < game.dy && field[x][y] == EMPTY_BLOCK) y++;
    return game.dy - y;
}

static BOOL fits(T2NetEventReq *req, int x, int y, int rot) {
    const t_piece *piece = &T2NET_PIECES[req->pc];
    for (int i = 0; i < piece->nb_blocks; i++) {
        int column = x + piece->blocks[rot][i].x, row = y + piece->blocks[rot][i].y;
        if (column < 0 || column >= game.dx || row >= game.dy) return FALSE;
        if (row >= 0 && req->field[column][row] != EMPTY_BLOCK) return FALSE;
    }
    return TRUE;
}

/* How bad it is to drop the piece in this column: high up, over holes, or beside a cliff. */
static int cost(T2NetEventReq *req, int x, int rot) {
    const t_piece *piece = &T2NET_PIECES[req->pc];
    int y = req->y, total = 0;
    Field after;
    memcpy(after, req->field, sizeof after);
    while (fits(req, x, y + 1, rot)) y++;
    for (int i = 0; i < piece->nb_blocks; i++) {
        int row = y + piece->blocks[rot][i].y;
        if (row >= 0) after[x + piece->blocks[rot][i].x][row] = TAKEN_BLOCK;
        total += game.dy - row;
    }
    for (int column = 0; column < game.dx; column++) {
        int height = column_height(after, column);
        if (column > 0) total += abs(height - column_height(after, column - 1));
        for (int row = game.dy - height; row < game.dy; row++)
            if (after[column][row] == EMPTY_BLOCK) total += 8;
    }
    return total;
}

static short int next_move(T2NetEventReq *req) {
    int best = INT_MAX, best_x = req->x, best_rot = req->rot;
    for (int rot = 0; rot < T2NET_PIECES[req->pc].nb_rot; rot++)
        for (int x = 0; x < game.dx; x++) {
            int here = fits(req, x, req->y, rot) ? cost(req, x, rot) : INT_MAX;
            if (here < best) best = here, best_x = x, best_rot = rot;
        }
    if (best_rot != req->rot) return MOVE_ROT_RIGHT;
    if (best_x != req->x) return best_x < req->x ? MOVE_LEFT : MOVE_RIGHT;
    return MOVE_DROP;
}

static int stack_height(short int player) {
    T2NetAlgoInfoReq question;
    T2NetAlgoInfoRsp answer;
    int highest = 0;
    question.info = INFO_GAME;
    question.utype.gp.player = player;
    ((T2NetInfoFct)game.AlgoInfoReq)(&question, &answer);
    for (int x = 0; x < game.dx; x++) {
        int height = column_height(answer.utype.gp.field, x);
        if (height > highest) highest = height;
    }
    return highest;
}

/* Helpful specials are for itself, and the rest for the opponent who is closest to losing. */
static short int target(T2NetEventReq *req) {
    short int special = req->inventory[0], chosen = 0;
    if (special == INVENTORY_C || special == INVENTORY_G || special == INVENTORY_N)
        return game.num_player;
    for (int team = 1; team <= game.nb_teams; team++)
        for (int i = 0; team != game.num_team && i < game.teams[team - 1].nb_players; i++) {
            short int player = game.teams[team - 1].players[i];
            if (!req->player_alive[player - 1]) continue;
            if (!chosen || stack_height(player) > stack_height(chosen)) chosen = player;
        }
    return chosen;
}

void T2NetEvent(T2NetEventReq *Req, T2NetEventRsp *Rsp) {
    if (Req->nb_inventory > 0) {
        Rsp->utype.pi.player = target(Req);
        Rsp->action = Rsp->utype.pi.player ? ACTION_PLAY_INVENTORY : ACTION_DISCARD_INVENTORY;
    } else {
        Rsp->action = ACTION_MOVE_PIECE;
        Rsp->utype.mp.typemove = next_move(Req);
    }
}

void T2NetEnd(T2NetEndReq *Req, T2NetEndRsp *Rsp) {
    if (!chatty) return;
    Rsp->action = ACTION_MESSAGE;
    snprintf(Rsp->utype.msg.txt, MAX_TXT, "Good game! I cleared %d lines.",
             Req->nb_lines[game.num_player - 1]);
}

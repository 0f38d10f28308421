/* The interface between T2net and a bot written in C or C++.
 *
 * Players and teams are numbered from 1, and an array with an entry for each player has player n's
 * at [n - 1]. A field is read as field[x][y], with x = 0 on the left and y = 0 on top. Text is
 * UTF-8. T2net zeroes every response before the call that fills it.
 */

#ifndef T2NET_IT_H
#define T2NET_IT_H

/* A bot gives this as its interfaceversion. T2net refuses one that gives any other. */
#define T2NET_INTERFACE_VERSION "1.0"

#ifdef __cplusplus
#define T2NET_LINKAGE extern "C"
#else
#define T2NET_LINKAGE
#endif

#ifdef _WIN32
#include <windows.h>
#define T2NET_EXPORT T2NET_LINKAGE __declspec(dllexport)
#else
#define T2NET_EXPORT T2NET_LINKAGE __attribute__((visibility("default")))
#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif
typedef int BOOL;
typedef char *LPSTR;
typedef void (*FARPROC)();
#endif

#define MAX_PLAYERS 8
#define MAX_DIMX 20
#define MAX_DIMY 30
#define MAX_INVENTORY 20
#define MAX_MSG 16
#define MAX_ACTION 32
#define MAX_TXT 256
#define NAME_LENGTH 260

/* What a cell of a field holds. A special's value is the code of its letter. */
#define EMPTY_BLOCK 0
#define TAKEN_BLOCK 1
#define INVENTORY_A 65
#define INVENTORY_B 66
#define INVENTORY_C 67
#define INVENTORY_G 71
#define INVENTORY_N 78
#define INVENTORY_O 79
#define INVENTORY_Q 81
#define INVENTORY_R 82
#define INVENTORY_S 83

/* In a t_action, LINE_ADDED + n stands for n added lines. */
#define LINE_ADDED 100

#define ACTION_NOTHING 0
#define ACTION_MOVE_PIECE 1
#define ACTION_PLAY_INVENTORY 2
#define ACTION_MESSAGE 3
#define ACTION_DISCARD_INVENTORY 4

#define MOVE_LEFT 1
#define MOVE_RIGHT 2
#define MOVE_ROT_LEFT 3  /* anticlockwise: rot - 1 */
#define MOVE_ROT_RIGHT 4 /* clockwise: rot + 1 */
#define MOVE_DOWN 5
#define MOVE_DROP 6

#define INFO_GAME 1
#define INFO_MSG 2
#define INFO_ACTION 3

/* ---- T2NetInfo ---- */

typedef struct {
    LPSTR algoname;
    LPSTR realname;
    LPSTR email;
    LPSTR description;
    LPSTR version;
    LPSTR date;
    LPSTR interfaceversion; /* T2NET_INTERFACE_VERSION; the other texts are optional */
    BOOL special_blocks;    /* if FALSE, specials look like plain blocks */
    BOOL pentomino;         /* if FALSE, the bot forfeits games that deal them */
} T2NetInfoRsp;

/* ---- T2NetInit ---- */

typedef struct {
    short int nb_players;
    short int players[MAX_PLAYERS];
} team_game_t;

typedef struct {
    short int dx;
    short int dy;
    BOOL special_blocks;
    BOOL pentomino;
    team_game_t teams[MAX_PLAYERS]; /* team n is at [n - 1] */
    short int nb_teams;
    short int num_player;
    short int num_team;
    FARPROC AlgoInfoReq;  /* keep it, cast to T2NetInfoFct */
    short int algo_delay; /* milliseconds between calls of T2NetEvent */
} T2NetInitInd;

/* ---- T2NetEvent ---- */

typedef struct {
    unsigned char field[MAX_DIMX][MAX_DIMY]; /* without the falling piece */
    short int pc;                            /* an index into T2NET_PIECES, of T2net_ct.h */
    short int next_pc;
    short int x; /* the piece's pivot */
    short int y;
    short int rot;
    short int nb_inventory;
    short int inventory[MAX_INVENTORY]; /* the current special is at [0] */
    short int level;
    short int late_nb; /* calls missed since the last one, by thinking too long */
    short int miss_nb; /* pieces that came and landed since the last call, unseen */
    BOOL player_alive[MAX_PLAYERS];
    BOOL pending_msgs;    /* INFO_MSG has something new */
    BOOL pending_actions; /* INFO_ACTION has something new */
} T2NetEventReq;

typedef struct {
    short int typemove;
} MovePiece;

typedef struct {
    short int player;
} PlayInventory;

typedef struct {
    char txt[MAX_TXT];
} Message;

typedef struct {
    short int action;
    union {
        MovePiece mp;
        PlayInventory pi;
        Message msg;
    } utype;
} T2NetEventRsp;

/* ---- T2NetEnd ---- */

/* The two orders list numbers, the winner's first, and are padded with 0. The other arrays have an
 * entry for each player, which stops at 32767. */
typedef struct {
    short int kill_player_order[MAX_PLAYERS];
    short int kill_team_order[MAX_PLAYERS];
    short int players_score[MAX_PLAYERS];
    short int teams_score[MAX_PLAYERS];
    short int players_games[MAX_PLAYERS];
    short int nb_lines[MAX_PLAYERS];
    short int nb_lines_added[MAX_PLAYERS];
} T2NetEndReq;

typedef struct {
    short int action; /* ACTION_NOTHING or ACTION_MESSAGE */
    union {
        Message msg;
    } utype;
} T2NetEndRsp;

/* ---- AlgoInfoReq ---- */

typedef struct {
    short int player;
} GamePlayerReq;

typedef struct {
    short int info;
    union {
        GamePlayerReq gp;
    } utype;
} T2NetAlgoInfoReq;

/* For a number that nobody has, the name and the field are empty. */
typedef struct {
    short int player;
    char name[NAME_LENGTH];
    unsigned char field[MAX_DIMX][MAX_DIMY];
} GamePlayerRsp;

/* Messages and actions come in a ring. nb counts those since the last request, and the oldest that
 * is kept is at [first]. If nb is more than the ring holds, the earliest are lost. */
typedef struct {
    short int nb;
    short int first;
    char messages[MAX_MSG][MAX_TXT];
    short int player_msg[MAX_MSG]; /* 0 for a spectator */
} MessagePlayerRsp;

typedef struct {
    short int source_player; /* 0 for sudden death */
    short int target_player; /* 0 for all */
    char special_block;
} t_action;

typedef struct {
    short int nb;
    short int first;
    t_action action[MAX_ACTION];
} ActionPlayerRsp;

typedef struct {
    short int info;
    union {
        GamePlayerRsp gp;
        MessagePlayerRsp mp;
        ActionPlayerRsp ap;
    } utype;
} T2NetAlgoInfoRsp;

typedef void (*T2NetInfoFct)(T2NetAlgoInfoReq *Inforeq, T2NetAlgoInfoRsp *Inforsp);

/* ---- What a bot defines. The last two are optional. ---- */

T2NET_EXPORT void T2NetInfo(T2NetInfoRsp *rsp);                       /* once, after loading */
T2NET_EXPORT void T2NetInit(T2NetInitInd Init);                       /* before each game */
T2NET_EXPORT void T2NetEvent(T2NetEventReq *Req, T2NetEventRsp *Rsp); /* whenever it may act */
T2NET_EXPORT void T2NetParam(void);                                   /* the Param button */
T2NET_EXPORT void T2NetEnd(T2NetEndReq *Req, T2NetEndRsp *Rsp);       /* after each game */

#endif

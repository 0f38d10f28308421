import shutil
import subprocess

import pytest

from bot_scenes import RESULT, SETUP, drawn, scene
from t2net.bots import BotError, Discard, Move, PlaySpecial, Say, Special, list_bots, open_bot
from t2net.bots.kit import kit_command
from t2net.bots.rate import rate
from t2net.rules import KINDS, PIECES

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

SKELETON = r"""
#include <stdio.h>
#include "T2net_it.h"
#include "T2net_ct.h"
#define SAY(...) (Rsp->action = ACTION_MESSAGE, snprintf(Rsp->utype.msg.txt, MAX_TXT, __VA_ARGS__))
#define ASK(what) (question.info = what, ((T2NetInfoFct)game.AlgoInfoReq)(&question, &answer))
T2NetInitInd game;
T2NetAlgoInfoReq question;
T2NetAlgoInfoRsp answer;
void T2NetInfo(T2NetInfoRsp *rsp) {
    rsp->interfaceversion = T2NET_INTERFACE_VERSION;
    rsp->special_blocks = TRUE;
    %s
}
void T2NetInit(T2NetInitInd Init) { game = Init; }
void T2NetEvent(T2NetEventReq *Req, T2NetEventRsp *Rsp) { %s }
%s
"""


def compiled(source, *flags):
    library = source.with_suffix(".so")
    subprocess.run(["cc", *flags, "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def build(tmp_path):
    kit_command(tmp_path)

    def build(event="", info="", more=""):
        (tmp_path / "mine.c").write_text(SKELETON % (info, event, more))
        return compiled(tmp_path / "mine.c", "-w")

    return build


@pytest.fixture
def play(build):
    runners = []

    def play(*code, **named_code):
        runners.append(open_bot(build(*code, **named_code)))
        runners[-1].start(SETUP)
        return runners[-1]

    yield play
    for runner in runners:
        runner.close()


def ask(runner, **changes):
    return runner.step(lambda: scene(**changes), wait=True)


def test_the_sample_compiles_cleanly_and_plays(tmp_path):
    kit_command(tmp_path)
    with open_bot(compiled(tmp_path / "sample_c.c", "-Wall", "-Wextra", "-Werror")) as runner:
        assert (runner.info.name, runner.info.configurable) == ("Sample C", True)
        assert rate(runner, lines=20, seed=1, rules=KINDS["classic2"]).survived
        assert runner.poll().text.startswith("Good game!")
        runner.configure()
        runner.start(SETUP)
        high = {4: drawn("#.........")}
        assert ask(runner, inventory=(Special.ADD_LINE,), others=high) == PlaySpecial(4)
        runner.end(RESULT, wait=True)
        assert runner.poll() is None


def test_the_header_has_the_pieces_of_the_rules(play):
    runner = play("""
        const t_piece *piece = &T2NET_PIECES[Req->pc];
        char *text = Rsp->utype.msg.txt;
        Rsp->action = ACTION_MESSAGE;
        for (int rot = 0; rot < piece->nb_rot; rot++)
            for (int i = 0; i < piece->nb_blocks; i++)
                text += sprintf(text, "(%d, %d)", piece->blocks[rot][i].x, piece->blocks[rot][i].y);
    """)
    for piece in PIECES:
        cells = [str(cell) for rotation in piece.rotations for cell in rotation]
        assert ask(runner, piece=piece.name) == Say("".join(cells))


def test_init_describes_the_game(play):
    runner = play("""SAY("%dx%d %d%d teams %d: %d,%d,%d me %d/%d %dms", game.dx, game.dy,
        game.special_blocks, game.pentomino, game.nb_teams, game.teams[0].nb_players,
        game.teams[0].players[1], game.teams[2].players[0], game.num_player, game.num_team,
        game.algo_delay);""")
    assert ask(runner) == Say("10x20 10 teams 3: 2,3,4 me 1/1 200ms")
    assert (runner.info.name, runner.info.configurable) == ("mine", False)


def test_an_event_describes_the_position(play):
    runner = play("""SAY("%d%d%c %d%d at %d,%d,%d has %d%c level %d missed %d alive %d%d",
        Req->field[0][19] == EMPTY_BLOCK, Req->field[1][19] == TAKEN_BLOCK, Req->field[9][18],
        Req->pc == PIECE_T, Req->next_pc == PIECE_O, Req->x, Req->y, Req->rot, Req->nb_inventory,
        Req->inventory[1], Req->level, Req->miss_nb, Req->player_alive[1], Req->player_alive[2]);
    """)
    field, inventory = drawn(".........Q", ".#........"), (Special.SWAP, Special.BOMB)
    said = ask(runner, field=field, inventory=inventory, y=4, level=7, serial=2, alive=(1, 3))
    assert said == Say("11Q 11 at 5,4,0 has 2O level 7 missed 2 alive 01")


def test_every_action_arrives(play):
    runner = play("""
        short all[] = {MOVE_LEFT, MOVE_RIGHT, MOVE_ROT_LEFT, MOVE_ROT_RIGHT, MOVE_DOWN, MOVE_DROP};
        if (Req->x < 6) Rsp->action = ACTION_MOVE_PIECE, Rsp->utype.mp.typemove = all[Req->x];
        if (Req->x == 6) Rsp->action = ACTION_PLAY_INVENTORY, Rsp->utype.pi.player = 2;
        if (Req->x == 7) Rsp->action = ACTION_DISCARD_INVENTORY;
    """)
    assert [ask(runner, x=x) for x in range(9)] == [*Move, PlaySpecial(2), Discard(), None]


def test_a_bot_can_ask_for_a_field(play):
    runner = play("""question.utype.gp.player = Req->x; ASK(INFO_GAME);
        SAY("%d %s %d", answer.utype.gp.player, answer.utype.gp.name, answer.utype.gp.field[2][19]);
    """)
    assert ask(runner, x=2, others={2: drawn("..A.......")}) == Say("2 Zoë 65")
    assert ask(runner, x=77) == Say("77  0")


def test_chat_waits_until_asked_for_and_the_oldest_is_lost(play):
    runner = play("""if (Req->level == 1) return;
        ASK(INFO_MSG);
        MessagePlayerRsp *m = &answer.utype.mp;
        SAY("%d %d %d %.20s", Req->pending_msgs, m->nb, m->player_msg[m->first],
            m->messages[m->first]);""")
    for line in range(19):
        runner.heard(2, f"line {line}")
    runner.heard(3, "é" * 500)
    assert ask(runner) is None
    assert ask(runner, level=2) == Say("1 20 2 line 4")
    assert ask(runner, level=2) == Say("0 0 0 ")


def test_a_bot_can_ask_for_actions(play):
    runner = play("""ASK(INFO_ACTION);
        t_action *a = answer.utype.ap.action + answer.utype.ap.first;
        SAY("%d %d: %d>%d %c, %d>%d %d", Req->pending_actions, answer.utype.ap.nb,
            a[0].source_player, a[0].target_player, a[0].special_block,
            a[1].source_player, a[1].target_player, a[1].special_block - LINE_ADDED);""")
    runner.saw(2, 1, Special.QUAKE)
    runner.saw(4, 0, 2)
    assert ask(runner) == Say("1 2: 2>1 Q, 4>0 2")


def test_the_end_has_the_results(play):
    runner = play(
        more="""void T2NetEnd(T2NetEndReq *Req, T2NetEndRsp *Rsp) {
        SAY("%d %d %d %d %d %d %d", Req->kill_player_order[2], Req->kill_team_order[2],
            Req->players_score[0], Req->teams_score[1], Req->players_games[3], Req->nb_lines[1],
            Req->nb_lines_added[1]);
    }"""
    )
    runner.end(RESULT, wait=True)
    assert runner.poll() == Say("4 3 2 6 10 32767 5")


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("*(volatile int *)0 = 1;", "mine.so crashed (Segmentation fault"),
        ("Rsp->action = 99;", "mine.so gave action 99"),
        ("Rsp->action = ACTION_MOVE_PIECE;", "mine.so gave typemove 0"),
    ],
)
def test_a_fault_costs_one_game(play, fault, error):
    runner = play(f'if (Req->level == 1) {{ {fault} }} else SAY("back");')
    assert ask(runner) is None
    assert error in runner.error
    runner.start(SETUP)
    assert ask(runner, level=2) == Say("back")


def test_an_endless_loop_costs_the_game(build):
    with open_bot(build("for (;;);"), hang_seconds=0.5) as runner:
        runner.start(SETUP)
        assert ask(runner) is None
        assert "did not answer" in runner.error


@pytest.mark.parametrize("version", ['"0.9"', "0"])
def test_another_interface_version_is_refused(build, version):
    with pytest.raises(BotError, match="has interface version"):
        open_bot(build(info=f"rsp->interfaceversion = {version};"))


def test_a_library_that_is_no_bot_is_refused(tmp_path):
    (tmp_path / "other.c").write_text("void T2NetInfo(void *rsp) {}")
    with pytest.raises(BotError, match="does not export T2NetInit or T2NetEvent"):
        open_bot(compiled(tmp_path / "other.c"))


def test_a_library_that_crashes_when_described_is_listed_as_broken(build, tmp_path):
    build(info="rsp->algoname = (char *)8;")
    broken, sample = list_bots(tmp_path)[2:]
    assert "mine.so crashed" in broken.error
    assert sample.info.name == "Sample Python"

// Joins a room of the Ogre example, walks, and casts until it has landed a hit and passed a hash check.
//
// usage: example HOST:PORT CERTIFICATE_FILE

#include <stdio.h>
#include <string.h>

#include "ledger.h"

#ifdef _WIN32
#include <windows.h>
static void wait_for_frame(void) { Sleep(16); }
#else
#include <time.h>
static void wait_for_frame(void) { nanosleep(&(struct timespec){.tv_nsec = 16000000}, NULL); }
#endif

static int32_t find(LedgerNames names, const char *name) {
  for (uint32_t id = 0; id < names.item_count; id++) {
    if (strcmp(names.items[id].name, name) == 0) return (int32_t)id;
  }
  return -1;
}

// Returns whether the player landed a hit.
static bool show_events(const LedgerFrame *frame) {
  bool has_hit = false;
  for (uint32_t at = 0; at < frame->event_count; at++) {
    const LedgerEvent *event = &frame->events[at];
    if (event->kind == LEDGER_EVENT_KIND_REFUSED) printf("refused: %s\n", event->text);
    if (!frame->me) continue;
    // A confirmed event was shown when it was predicted.
    if (event->kind == LEDGER_EVENT_KIND_STARTED && event->origin != LEDGER_ORIGIN_CONFIRMED) {
      printf("%s%s starts\n", event->origin == LEDGER_ORIGIN_PREDICTED ? "predicted: " : "",
             frame->catalog->abilities.items[event->ability].display_name);
    }
    if (event->kind == LEDGER_EVENT_KIND_DAMAGE && event->other == frame->me->id) {
      printf("%s hits for %.0f\n", frame->me->name, event->amount);
      has_hit = true;
    }
  }
  return has_hit;
}

static void play(uint64_t client, const LedgerFrame *frame) {
  if (frame->me->position.x < 1 && !frame->me->moving) {
    ledger_walk_to(client, 2, frame->me->position.y, NULL);
    return;
  }
  int32_t bolt = find(frame->catalog->abilities, "Bolt");
  for (uint32_t at = 0; at < frame->entity_count; at++) {
    LedgerAim aim = {.entity = frame->entities[at].id};
    uint32_t refusal;
    if (ledger_check(client, bolt, &aim, &refusal) == LEDGER_RESULT_OK && refusal == 0) {
      ledger_act(client, bolt, &aim, NULL, 0, NULL);
    }
  }
}

int main(int count, char **arguments) {
  if (count != 3) {
    fprintf(stderr, "usage: example HOST:PORT CERTIFICATE_FILE\n");
    return 2;
  }
  LedgerOptions options = {.server = arguments[1], .certificate_file = arguments[2], .room = "cave", .player = "Ada"};
  uint64_t client;
  char problem[256] = "";
  if (ledger_connect(&options, &client, problem, sizeof problem) != LEDGER_RESULT_OK) {
    fprintf(stderr, "%s\n", problem);
    return 1;
  }

  int status = 1;
  bool has_hit = false;
  for (const LedgerFrame *frame; ledger_poll(client, &frame) == LEDGER_RESULT_OK; wait_for_frame()) {
    has_hit |= show_events(frame);
    if (frame->status > LEDGER_STATUS_RECONNECTING) {
      fprintf(stderr, "%s\n", frame->reason);
      break;
    }
    if (has_hit && frame->stats.hash_checks > 0) {
      printf("%d desyncs\n", (int)frame->stats.desyncs);
      status = frame->stats.desyncs > 0;
      break;
    }
    if (frame->status == LEDGER_STATUS_LIVE && frame->me) play(client, frame);
  }
  ledger_close(client, false);
  return status;
}

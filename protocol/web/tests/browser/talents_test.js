import { serve } from "./ledger.js";
import { browserTest, passesHashChecks } from "./support.js";

const MATCH = `
pool Life max 10
pool Mana max 20
damage Life
link team
allegiance team
archetype Side
effect Adept
  name "Adept's <b>Focus</b>"
  cost of Doom x 50%
ability Study
  apply Adept
ability Doom
  name "Word of Doom"
  icon "skull"
  costs Mana 30
  deal 10 to all enemies
archetype Mage
  full Life Mana
  grants Study Doom
encounter Duel
  make red Side with team = red
  make blue Side with team = blue
  seats 1 Left Mage with team = red
  seats 1 Right Mage with team = blue at 5, 0
  starts when players() = 2
  won by red when count(all allies of blue) = 0
  won by blue when count(all allies of red) = 0
`;

browserTest(
  "a talent changes a button's cost, and each side is told its outcome",
  async ({ folder, open, cleanup }) => {
    await Deno.writeTextFile(`${folder}/match.ledger`, MATCH);
    const server = cleanup.use(await serve(folder, "--content", `${folder}/match.ledger`));
    const bo = await open(`${server.page}#room=duel&player=Bo`);
    await bo.shows("[data-ability=Doom] .name", /^Word of Doom$/);
    const ada = await open(`${server.page}#room=duel&player=Ada`);
    await ada.shows("[data-ability=Doom][data-blocked=Unaffordable] .cost", /^30$/);
    await ada.shows("[data-ability=Doom]:has([data-icon=skull])");
    await ada.click("[data-ability=Study]");
    await ada.shows("[data-ability=Doom]:not([data-blocked]) .cost", /^15$/);
    await ada.shows(".effect", /Adept's <b>Focus<\/b>/);
    await ada.click("[data-ability=Doom]");
    await ada.shows("#outcome", /Victory/);
    await passesHashChecks(ada);
    await bo.send("Page.bringToFront");
    await bo.shows("#outcome", /Defeat/);
  },
);

// The protocol's codes in an operator's words. CAUSES, those of waiting_on, comes from the service.
const causeInWords = (code) => CAUSES[code] ?? code;

const TICKET_ENDINGS = {
  requested: "It left the queue at its own request.",
  removed: "It was removed by the game's backend or an operator.",
  replaced: "A newer ticket took its place, and kept its wait.",
  declined: "One of its players declined the ready check.",
  silent: "One of its players did not answer the ready check.",
  dropped: "Its match was sent back to the queue without one of its players.",
  queued_again: "Its match was sent back to the queue, but one of its players was already on a newer ticket.",
  max_wait: "No match was found within the queue's longest wait.",
  ticket_ttl: "Its client stopped asking after it.",
  config_changed: "The queue's rules changed, and could no longer seat it.",
};

const MATCH_ENDINGS = {
  declined: "A player declined the ready check.",
  silent: "A player did not answer the ready check.",
  left: "A ticket left during the ready check.",
  removed: "A ticket was removed during the ready check.",
  requeued: "The game's backend sent its players back to the queue.",
  game_closed: "The game that it was to fill had no seat for it any more.",
};

// A requeue may give a reason of its own, which is shown as it is.
const endingInWords = (endings, reason) => (Object.hasOwn(endings, reason) ? endings[reason] : `The reason given was “${reason}”.`);

function blockerInWords({ code, name }) {
  const named = {
    role: `the role “${name}”`, side: `the side “${name}”`, rule: `the rule “${name}”`,
    region: `the region “${name}”`, attribute: `no “${name}” in common`,
  };
  return name ? named[code] ?? `${causeInWords(code)}: ${name}` : causeInWords(code);
}

const valuesInWords = (values, separator = ", ") => [values].flat().join(separator);
const attributesInWords = (attributes) => Object.entries(attributes ?? {}).map(([name, values]) => `${name} ${valuesInWords(values)}`);

function requirementInWords({ attribute, in: among, not_in, min, max, of, until_ms }) {
  const parts = [
    among && `is ${valuesInWords(among, " or ")}`, not_in && `is not ${valuesInWords(not_in, " or ")}`,
    min != null && `is at least ${format(min)}`, max != null && `is at most ${format(max)}`,
  ];
  const whom = of && of !== "everyone" ? of : "players";
  return `Only ${whom} whose ${attribute} ${parts.filter(Boolean).join(" and ")}${until_ms ? `, for the first ${seconds(until_ms)}` : ""}`;
}

function termsInWords({ require = [], avoid = [], fill, head_start_ms }) {
  return [
    ...require.map(requirementInWords),
    avoid.length && `Never with ${valuesInWords(avoid)}`,
    fill === false && "A team to itself",
    head_start_ms && `A head start of ${seconds(head_start_ms)}`,
  ].filter(Boolean);
}

const rangeInWords = ({ rating, gap }) => (gap == null ? "any rating" : Charts.span(rating - gap, rating + gap));

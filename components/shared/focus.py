"""Keeps the keyboard's place. A browser drops the focus when a rerun removes what had it."""

import streamlit as st

from components.shared.safe_text import draw_html

# A card takes the focus itself, never one of its buttons, so that a second Enter does nothing.
_JS = """
const CARD = '[class*="st-key-card-"]';
const IN_A_CHAT = '[data-testid="stChatMessage"], [class*="st-key-examples-"]';
const keyOf = card => [...card.classList].find(name => name.startsWith("st-key-card-"));
const chatBox = () => document.querySelector('[data-testid="stChatInputTextArea"]');
const waitingCards = () =>
  [...document.querySelectorAll('[class*="st-key-confirm-"]')].map(it => it.closest(CARD));

// What has the focus, and the cards that were waiting when a button was last pressed.
let held = null, known = null;

function remember({ target }) {
  const card = target.closest(CARD);
  held = { element: target, card: card && keyOf(card), isInChat: target.closest(IN_A_CHAT) };
  known = null;
}

function place(element, options) {
  const stillKnown = known;
  if (element?.matches(CARD)) element.tabIndex = -1;
  element?.focus(options);
  known = stillKnown;
}

function follow() {
  const isLost = document.activeElement === document.body && !held?.element.isConnected;
  if (!held || !(isLost || document.activeElement === held.element)) return;
  const made = known && waitingCards().find(card => !known.has(keyOf(card)));
  if (made) {
    known = null;
    place(made, { preventScroll: true });  // `scroll_to_card` brings it into view.
  } else if (isLost && (held.card || held.isInChat)) {
    const card = held.card && document.getElementsByClassName(held.card)[0];
    card ? place(card) : place(chatBox(), { preventScroll: true });
  }
}

export default function () {
  const listening = new AbortController(), observer = new MutationObserver(follow);
  const on = (type, handle) =>
    document.addEventListener(type, handle, { capture: true, signal: listening.signal });
  on("focusin", remember);
  on("pointerdown", ({ target }) => { if (!held?.element.contains(target)) held = null; });
  on("input", () => { known = null; });
  on("click", ({ target }) => {
    if (target.closest(".to-chat")) chatBox()?.focus();
    else if (target.closest(".stButton button")) known = new Set(waitingCards().map(keyOf));
  });
  observer.observe(document.body, { childList: true, subtree: true });
  return () => { listening.abort(); observer.disconnect(); };
}
"""
_keeper = st.components.v2.component("keep_focus", js=_JS, isolate_styles=False)


def keep_focus() -> None:
    """Once on the page. The focus goes to the card that a button makes, and stays with a card
    through Confirm. When its card or button has gone, it goes to the chat's box."""
    _keeper(key="keep-focus")


def draw_skip_to_chat() -> None:
    draw_html('<button class="to-chat">Go to the chat</button>')

"""Brings a new card into view from its top, so that what Confirm approves is read first."""

import streamlit as st

# A chat follows its own end while it grows, so the card is held in place until the page is at
# rest, or until the user does something.
_JS = """
const HOLD_MS = 2000, HEADER_PX = 64;
const shown = new Set();

export default function ({ data, parentElement }) {
  const card = parentElement.closest('[class*="st-key-card-"]');
  const turn = card.closest('[data-testid="stChatMessage"]');
  const newest = [...document.querySelectorAll('[data-testid="stChatMessage"]')].at(-1);
  if (shown.has(data.card) || (turn && turn !== newest)) return;
  shown.add(data.card);
  let until = 0, height = 0, isTakenOver = false;
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => { isTakenOver = true; }, { once: true, capture: true });
  card.addEventListener("focusin", ({ target }) => { isTakenOver ||= target !== card; });

  (function hold() {
    if (card.offsetHeight !== height) until = performance.now() + HOLD_MS;
    height = card.offsetHeight;
    if (isTakenOver || !card.isConnected || performance.now() > until) return;
    for (let box = card.parentElement; box; box = box.parentElement) {
      if (!/auto|scroll/.test(getComputedStyle(box).overflowY)) continue;
      const view = box.getBoundingClientRect(), { top, bottom } = card.getBoundingClientRect();
      const edge = Math.max(view.top, HEADER_PX);
      if (top < edge || bottom > view.bottom) box.scrollTop += top - edge;
    }
    requestAnimationFrame(hold);
  })();
}
"""
_marker = st.components.v2.component("scroll_to_card", js=_JS, isolate_styles=False)


def scroll_to_card(key: str) -> None:
    """Call it inside the card. It acts once for each key."""
    _marker(data={"card": key}, key=f"scroll-{key}")

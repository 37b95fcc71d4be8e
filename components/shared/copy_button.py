"""Copies text in one click. It has to run in the browser, as the clipboard is there."""

import streamlit as st

_STYLE = """
button { display: flex; gap: 0.45rem; align-items: center; padding: 0; border: 0; background: none;
         color: inherit; font: inherit; font-size: 0.875rem; cursor: pointer; white-space: nowrap; }
button:hover { color: var(--st-primary-color); }
svg { width: 1rem; fill: none; stroke: currentColor; stroke-width: 2; }
"""
_MARKUP = """
<button><svg viewBox="0 0 24 24" aria-hidden="true">
<rect x="8" y="3" width="12" height="14" rx="2"/>
<path d="M4 7v12a2 2 0 0 0 2 2h10"/></svg><span aria-live="polite">Copy</span></button>
"""
_SCRIPT = """
export default function ({ data, parentElement }) {
  const label = parentElement.querySelector("span");
  parentElement.querySelector("button").onclick = async () => {
    try {
      await navigator.clipboard.writeText(data.text);
      label.textContent = "Copied";
    } catch {
      label.textContent = "The browser refused";
    }
    setTimeout(() => { label.textContent = "Copy"; }, 2000);
  };
}
"""
_button = st.components.v2.component("copy_button", html=_MARKUP, css=_STYLE, js=_SCRIPT)


def draw_copy_button(text: str, key: str) -> None:
    _button(data={"text": text}, key=key, width="content")

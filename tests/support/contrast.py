"""Finds the text on a page that falls short of WCAG AA, by the browser's own colours."""

import time

_FAINT_TEXT = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const parsed = colour => {
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b, a] = pen.getImageData(0, 0, 1, 1).data;
    return [r * a / 255, g * a / 255, b * a / 255, a / 255];
  };
  const over = (top, below) => top.map((part, at) => part + below[at] * (1 - top[3]));
  const above = node =>
    node.parentElement ?? node.getRootNode().host ?? node.ownerDocument.defaultView.frameElement;
  const painted = (colour, node) => {
    for (; node; node = above(node)) {
      const style = getComputedStyle(node);
      colour = over(colour, parsed(style.backgroundColor)).map(part => part * style.opacity);
    }
    return over(colour, [255, 255, 255, 1]);
  };
  const linear = part => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const luminance = colour =>
    [0.2126, 0.7152, 0.0722].reduce((sum, share, at) => sum + share * linear(colour[at] / 255), 0);

  const faint = [];
  const fillOf = (style, opacity = style.opacity) =>
    parsed(style.fill).map(part => part * style.fillOpacity * opacity);
  const check = (element, text, style) => {
    // A chart's text has a fill for a colour, and that of a slice lies on a shape beside it.
    const slice = element.closest(".slice")?.querySelector(".surface");
    const ground = slice ? fillOf(getComputedStyle(slice)) : [0, 0, 0, 0];
    const ink = element instanceof SVGElement ? fillOf(style, 1) : parsed(style.color);
    const pair = [over(ink, ground), ground].map(it => luminance(painted(it, element)));
    const ratio = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    const isLarge = parseFloat(style.fontSize) >= (style.fontWeight >= 700 ? 18.66 : 24);
    const needed = isLarge || style.fontFamily.includes("Material Symbols") ? 3 : 4.5;
    if (ratio < needed) faint.push(`${ratio.toFixed(2)} ${text.slice(0, 50)}`);
  };
  (function walk(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot ?? element.contentDocument)
        walk(element.shadowRoot ?? element.contentDocument);
      const isShown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
      if (!isShown || element.closest(":disabled, [data-stale=true], canvas")) continue;
      const own = [...element.childNodes].filter(node => node.nodeType === Node.TEXT_NODE);
      const isField = element.matches("textarea, input:not([type=checkbox], [type=radio])");
      const text = (isField ? element.value : own.map(node => node.data).join("")).trim();
      if (text) check(element, text, getComputedStyle(element));
      else if (element.placeholder)
        check(element, element.placeholder, getComputedStyle(element, "::placeholder"));
    }
  })(document);
  return faint;
}"""


def faint_text(page):
    """Each text with its ratio. Disabled controls are exempt, and a canvas cannot be read."""
    return page.evaluate(_FAINT_TEXT)


def expect_readable(page, seconds=45):
    """It waits, since text fades in and out while a page is drawn."""
    deadline = time.monotonic() + seconds
    while faint := faint_text(page):
        assert time.monotonic() < deadline, faint
        page.wait_for_timeout(200)

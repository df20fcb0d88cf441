"""Draws build speed against code speed, as an SVG."""

from math import log10

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 340, 70, 600, 20, 290
DECADES = range(3, 7)
TICKS = [0.0, 0.5, 1.0, 1.5, 2.0]


def draw(points: dict[str, tuple[float, float]]) -> str:
    """Each point is a compiler's lines per second, and its code's speed with gcc -O2's as 1."""

    def x(speed: float) -> float:
        return LEFT + (log10(speed) - DECADES[0]) / (len(DECADES) - 1) * (RIGHT - LEFT)

    def y(quality: float) -> float:
        return BOTTOM - quality / TICKS[-1] * (BOTTOM - TOP)

    def text(at: tuple[float, float], words: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{at[0]:.0f}" y="{at[1]:.0f}" text-anchor="{anchor}"{more}>{words}</text>'

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for decade in DECADES:
        parts.append(f'<path d="M{x(10**decade):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(text((x(10**decade), BOTTOM + 18), f"{10**decade:,}"))
    for tick in TICKS:
        parts.append(f'<path d="M{LEFT} {y(tick):.0f}H{RIGHT}" stroke="#ddd"/>')
        parts.append(text((LEFT - 8, y(tick) + 4), f"{tick:.1f}", "end"))
    parts.append(text(((LEFT + RIGHT) / 2, HEIGHT - 10), "Lines built per second"))
    side = "RV64 work per instruction (gcc -O2 = 1)"
    parts.append(text((-(TOP + BOTTOM) / 2, 22), side, more=' transform="rotate(-90)"'))
    for name, (speed, quality) in points.items():
        colour = "#c2410c" if name == "radc" else "#475569"
        parts.append(f'<circle cx="{x(speed):.0f}" cy="{y(quality):.0f}" r="5" fill="{colour}"/>')
        parts.append(text((x(speed) + 10, y(quality) + 4), name, "start"))
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])

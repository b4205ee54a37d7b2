"""Ready-made label sets: the three languages of DSL-TL, and the Mandarin of DMT."""

from dataclasses import dataclass

from labeling.labels import Language


@dataclass(frozen=True)
class Preset:
    title: str
    language_tag: str
    common: str
    names: dict[str, str]
    countries: dict[str, list[str]]

    @property
    def language(self) -> Language:
        return Language(self.common, tuple(self.names))


PRESETS = {
    "english": Preset(
        "British or American English",
        "en",
        "EN",
        {"EN-GB": "British", "EN-US": "American"},
        {"EN-GB": ["GB"], "EN-US": ["US"]},
    ),
    "spanish": Preset(
        "Argentine or Peninsular Spanish",
        "es",
        "ES",
        {"ES-AR": "Argentino", "ES-ES": "Peninsular"},
        {"ES-AR": ["AR"], "ES-ES": ["ES"]},
    ),
    "portuguese": Preset(
        "Brazilian or European Portuguese",
        "pt",
        "PT",
        {"PT-BR": "Brasileiro", "PT-PT": "Europeu"},
        {"PT-BR": ["BR"], "PT-PT": ["PT"]},
    ),
    "mandarin": Preset(
        "Mainland or Taiwan Mandarin",
        "zh",
        "ZH",
        {"ZH-CN": "中国大陆", "ZH-TW": "台灣"},
        {"ZH-CN": ["CN"], "ZH-TW": ["TW"]},
    ),
}

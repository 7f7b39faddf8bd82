"""The HTML of each MJML component. The tests compare it with that of npm's mjml."""

from renderers.mjml.html import accordion, carousel, columns, content, navbar, sections, social

WRITERS = {
    "mj-accordion": accordion.accordion,
    "mj-accordion-element": accordion.element,
    "mj-accordion-text": accordion.text,
    "mj-accordion-title": accordion.title,
    "mj-body": sections.body,
    "mj-button": content.button,
    "mj-carousel": carousel.carousel,
    "mj-carousel-image": carousel.image,
    "mj-column": columns.column,
    "mj-divider": content.divider,
    "mj-group": columns.group,
    "mj-hero": sections.hero,
    "mj-image": content.image,
    "mj-navbar": navbar.navbar,
    "mj-navbar-link": navbar.link,
    "mj-section": sections.section,
    "mj-social": social.social,
    "mj-social-element": social.element,
    "mj-spacer": content.spacer,
    "mj-table": content.table,
    "mj-text": content.text,
    "mj-wrapper": sections.section,
}

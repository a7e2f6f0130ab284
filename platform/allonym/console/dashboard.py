from allonym.console.pages import Page
from allonym.console.site import site


class Dashboard(Page):
    template_name = "console/page.html"
    title = "Dashboard"
    needs = None
    needs_tenant = False


site.add_page("", Dashboard, "index")

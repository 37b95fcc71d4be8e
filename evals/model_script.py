"""The fixed conversation behind the speed and memory figures. It alternates the three modes."""

SCRIPT = [
    ("ask", "Draft an email to a customer on how to use the SmartView Camera."),
    ("action", "A customer has just called about a faulty laptop. Create an incident for this."),
    ("analyze", "Plot a bar chart of incidents by priority"),
    ("ask", "How do I fix VPN error 809?"),
    ("action", "Have we seen Outlook crashing at start-up before?"),
    ("analyze", "Which teams take longest to resolve things?"),
    ("ask", "How long are deleted OneDrive files kept?"),
    ("action", "The printer on the second floor keeps jamming, please raise a ticket."),
    ("analyze", "How do people get in touch with us?"),
]

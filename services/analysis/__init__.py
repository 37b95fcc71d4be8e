"""Questions about incident data, answered by a checked plan or by confined generated code."""

-- -> the server's own account of its settings
return {call('INFO', 'memory') .. call('INFO', 'persistence')}
